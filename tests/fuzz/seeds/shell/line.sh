cd x && FOO=1 env -i cub task ready --agent | head; echo "cub status $(cub run --once)"
cat <<EOF
cub suggest
EOF
bash -lc 'cub task show a'
