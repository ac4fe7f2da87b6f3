#!/usr/bin/env bash
# Install Gazebo Ionic and its Python bindings from conda-forge, once, in the folder given.
# Its bin/ then has `gz` and `gz-python`, which keep Gazebo's libraries apart from ROS's.
set -euo pipefail
home=$1
mkdir -p "$home"
exec 9>"$home/lock"
flock 9
[[ -d $home/bin ]] && exit

conda=$(type -P micromamba mamba conda | head -1) || true
if [[ -z $conda ]]; then
  echo "run: Gazebo is installed with micromamba, mamba or conda, and none was found." >&2
  echo "run: Get one (https://mamba.readthedocs.io), or install Gazebo: see docs/gazebo.md" >&2
  exit 1
fi
echo "run: installing Gazebo in $home (about 900 MB to download, 3 GB on disk)" >&2
rm -rf "$home/conda" "$home/unfinished"
quiet=(--quiet)
[[ -t 2 ]] && quiet=()
"$conda" create --yes "${quiet[@]}" --prefix "$home/conda" --override-channels --channel conda-forge \
  python=3.11 libgz-sim9 gz-transport14-python gz-msgs11-python >&2

mkdir "$home/unfinished"
for program in gz gz-python; do
  cat >"$home/unfinished/$program" <<END
#!/usr/bin/env bash
unset LD_LIBRARY_PATH PYTHONPATH GZ_CONFIG_PATH
export CONDA_PREFIX=$(printf %q "$home/conda")
export PATH=\$CONDA_PREFIX/bin:\$PATH
for script in "\$CONDA_PREFIX"/etc/conda/activate.d/*.sh; do . "\$script"; done
exec ${program#gz-} "\$@"
END
done
chmod +x "$home"/unfinished/*
mv "$home/unfinished" "$home/bin"
