from pathlib import Path as _Path
from subprocess import run as _run
_run(['bash', '-e', '-c', "printf 'text,code\\npadaria,0111\\nbar,0112;0113\\n' > coded.csv\nprintf 'de;para\\n111;A\\n112;B\\n113;B\\n' > sections.csv\ntextcat inspect coded.csv --label-map sections.csv"], check=True)