from pathlib import Path as _Path
from subprocess import run as _run
_run(['bash', '-e', '-c', 'textcat pipeline demo --folds 3 --clf linear --clf knn --combiner average\ntextcat train demo --clf linear --clf knn --clf title-match --combiner rank -o model.textcat'], check=True)