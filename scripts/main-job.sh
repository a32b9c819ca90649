# Sourced in an empty directory. It makes a small tree there, and defines checks that each run the main job
# on it through one kind of installation.

mkdir -p tree/{a,b,sound}
echo kiwi | tee tree/a/1 tree/a/2 tree/b/1 tree/sound/1 >/dev/null

script='from collections import Counter
for name, count in Counter(m.path.split("/")[0] for m in grep("kiwi")).items(): print(name, count)'

check() {
  local what=$1 && shift
  local got
  got=$("$@" | grep -v '^#' | tr '\n' ' ')
  [ "$got" = "a 2 b 1 " ] || { echo "FAILED: $what printed: $got" && exit 1; }
  echo "ok: $what"
}

# The arguments after the first are the command's line. A caller that has Rust builds `survey.wasm` first.
check_command() {
  local what=$1 && shift
  [ ! -e survey.wasm ] || check "$what, with a Rust guest" "$@" run --root tree --hide /sound survey.wasm -- kiwi
  check "$what, with Python" "$@" run --root tree --hide /sound -c "$script"
  check "$what, with TypeScript" "$@" run --root tree --hide /sound --lang ts \
    -c 'for (const dir of ["a", "b"] as string[]) console.log(dir, grep("kiwi").filter(m => m.path[0] == dir).length)'
}

check_python_package() {
  check "$1" "$2/bin/python" -c 'import sys, transom
print(transom.Workspace("tree", hide=["/sound"]).run(sys.argv[1]).stdout, end="")' "$script"
  check_command "$1's command" "$2/bin/transom"
}

# Makes a project in the directory $1, which depends on the rest.
install_npm_package() {
  local dir=$1 && shift
  mkdir "$dir" && echo '{}' >"$dir/package.json"
  (cd "$dir" && npm install --no-audit --no-fund "$@")
}

check_npm_package() {
  local job='new Workspace("tree", { hide: "/sound" }).run(process.argv[2]).then(({ stdout }) => process.stdout.write(stdout))'
  echo "import { Workspace } from 'transom'; $job" >"$2/job.mjs"
  echo "const { Workspace } = require('transom'); $job" >"$2/job.cjs"
  check "$1, by import" node "$2/job.mjs" "$script"
  check "$1, by require" node "$2/job.cjs" "$script"
  check_command "$1's command" npx --no --prefix "$2" transom
}
