#!/bin/sh
# Trains all the shipped weights: recipes/rebuild.sh DATA OUT. Run it again to carry on.
set -eu
recipes=$(dirname "$0") data=${1:?name the data folder} out=${2:?name the model folder}

for part in relations interactions attributes captions; do
    scenecaps train "$recipes/$part.toml" --data "$data" --out "$out"
done
