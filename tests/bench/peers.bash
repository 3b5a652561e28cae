# Finding the peers. A row is skipped if its peer is absent or too old.

: "${JQ:=jq}" "${PYTHON:=python3}" "${H5DIFF:=h5diff}" "${H5DUMP:=h5dump}"
: "${TORCH_PYTHON:=$PYTHON}"

# require_version DESCRIPTION OLDEST COMMAND...: the command prints the version.
require_version() {
    local description=$1
    local oldest=$2
    local found=none
    type -P "$3" >/dev/null || skip "$3 was not found"
    if [[ $("${@:3}" 2>/dev/null) =~ [0-9]+\.[0-9]+ ]]; then
        found=${BASH_REMATCH[0]}
    fi
    if [[ $found == none ]] || ! printf '%s\n' "$oldest" "$found" | sort -V --check=quiet; then
        skip "needs $description $oldest or later, found $found with $3"
    fi
}

require_hdf5_plugin() {
    [[ -e ${SERCAT%/*}/plugins/hdf5.so ]] || skip 'sercat was built without the hdf5 plugin'
}

require_h5py() {
    require_version "\$PYTHON to have h5py" 3.0 "$PYTHON" -c 'import h5py; print(h5py.__version__)'
}

require_peer() {
    case $1 in
        jq)
            require_version "\$JQ to be jq" 1.8 "$JQ" --version
            ;;
        h5diff)
            require_version h5diff 1.8 "$H5DIFF" --version
            require_hdf5_plugin
            ;;
        h5dump)
            require_version h5dump 1.8 "$H5DUMP" --version
            require_hdf5_plugin
            ;;
        NumPy)
            require_version "\$PYTHON to have NumPy" 1.24 "$PYTHON" -c 'import numpy; print(numpy.__version__)'
            ;;
        PyTorch)
            require_version "\$TORCH_PYTHON to have safetensors and PyTorch" 2.0 \
                "$TORCH_PYTHON" -c 'import safetensors, torch; print(torch.__version__)'
            ;;
        gguf)
            require_version "\$TORCH_PYTHON to have gguf" 0.10 "$TORCH_PYTHON" -c \
                'import importlib.metadata as packages; print(packages.version("gguf"))'
            ;;
        SciPy)
            require_version "\$PYTHON to have h5py and SciPy" 1.12 \
                "$PYTHON" -c 'import h5py, scipy; print(scipy.__version__)'
            require_hdf5_plugin
            ;;
    esac
}
