from pathlib import Path as _Path
from subprocess import run as _run
_run(['bash', '-e', '-c', 'textcat train demo --accept 0.9 -o model.textcat\ntextcat inspect model.textcat'], check=True)