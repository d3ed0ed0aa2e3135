from pathlib import Path as _Path
from subprocess import run as _run
_run(['bash', '-e', '-c', 'textcat pipeline demo --folds 3 --clf linear\ntextcat train demo --clf linear:loss=logistic,c=10 --rep tfidf:analyzer=char -o linear.textcat'], check=True)