from pathlib import Path as _Path
from subprocess import run as _run
_run(['bash', '-e', '-c', 'textcat train demo --clf linear --accept 0.9 --accept-on top -o demo.textcat\ntextcat predict demo.textcat --text "padaria" --text "serviços em geral" -o new.jsonl'], check=True)