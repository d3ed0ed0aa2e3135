from pathlib import Path as _Path
from subprocess import run as _run
_run(['bash', '-e', '-c', 'textcat train demo --clf sklearn:estimator=LinearSVC,C=0.5,class-weight=balanced -o svm.textcat\ntextcat predict svm.textcat --text "padaria e confeitaria"\ntextcat tune demo --clf sklearn:estimator=ComplementNB,reduction=multiclass --grid clf.alpha=0.1,1'], check=True)