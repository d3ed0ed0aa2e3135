from pathlib import Path as _Path
from subprocess import run as _run
_run(['bash', '-e', '-c', 'textcat train demo --clf linear --accept 0.9 --accept-on top -o sure.textcat\ntextcat predict sure.textcat --text "oficina mecânica" --text "xyzzy"'], check=True)