from pathlib import Path as _Path
from subprocess import run as _run
_run(['bash', '-e', '-c', 'textcat pipeline demo --clf vgram-cor:neurons=256,votes=weighted --folds 3 --metrics micro-f1,precision@3'], check=True)
_Path('two.toml').parent.mkdir(parents=True, exist_ok=True)
_Path('two.toml').write_text('lang = "pt"\ncombiner = "average"\ndecision = "per-label"\ninner_folds = 3\n\n[[members]]\nclf = "vgram-cor:neurons=256"\n\n[[members]]\nrep = "tfidf:analyzer=char,ngrams=3x5"\nclf = "linear"\ntitles = false\n', encoding='utf-8')
_run(['bash', '-e', '-c', 'textcat pipeline demo --config two.toml --folds 2 --decision tuned'], check=True)