"""Other tools' files: annotation tools, Weka, LIBSVM, fastText, and NLTK's or Annif's folders."""
