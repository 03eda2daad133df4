# Rank triplets through a pipe, score them, export a file, and tell failures apart by their status.
set -eu

scenecaps --version | grep -q '^scenecaps [0-9]'

scenecaps relate - --model model --top 1 --json < data/things.jsonl > predicted.jsonl
scenecaps evaluate relations --truth data/things.jsonl --predicted predicted.jsonl --json > report.json
grep -Eq '"R@20": ?100' report.json

scenecaps convert data/people.jsonl --to graphviz --out - | grep -q twirling

status=0
scenecaps convert missing.jsonl --out copy.jsonl 2> errors.txt || status=$?
test "$status" = 1
grep -q missing.jsonl errors.txt

status=0
scenecaps describe 2> errors.txt || status=$?
test "$status" = 2
