#compdef gpusetup
# Completion of gpusetup for zsh: source <(gpusetup completions zsh)
_gpusetup() {
  local -a candidates
  candidates=(${(f)"$(${~words[1]} __complete "${(@Q)words[2,CURRENT-1]}" 2>/dev/null)"})
  [[ -n $PREFIX ]] || candidates=(${candidates:#-*})
  compadd -- ${candidates:#:files}
  (( ! ${candidates[(Ie):files]} )) || _files
  (( compstate[nmatches] ))
}
if [[ $zsh_eval_context[-1] == loadautofunc ]]; then _gpusetup "$@"; else compdef _gpusetup gpusetup; fi
