from pathlib import Path as _Path
from subprocess import run as _run
_run(['bash', '-e', '-c', 'textcat train demo --clf fdnn:hidden=128x64,learning-rate=0.003 --dev 0.2 -o net.textcat\ntextcat predict net.textcat --text "padaria e confeitaria"'], check=True)