import ftfy
from pkg_resources import packaging

CLEAN = ftfy.fix_text("caf\u00c3\u00a9")
FIRST = packaging.version.parse("1.0")
