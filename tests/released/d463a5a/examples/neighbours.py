from pathlib import Path as _Path
from subprocess import run as _run
_run(['bash', '-e', '-c', 'textcat train demo --clf knn:power=2 -o knn.textcat\ntextcat predict knn.textcat --text "padaria com pães e bolos" --explain'], check=True)