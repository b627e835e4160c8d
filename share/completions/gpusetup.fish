# Completion of gpusetup for fish: gpusetup completions fish | source
function __gpusetup_candidates
    set -l words (commandline -opc)
    set -l typed (commandline -ct)
    for candidate in ($words[1] __complete $words[2..] 2>/dev/null)
        if test "$candidate" = :files
            __fish_complete_path "$typed"
        else if test -n "$typed"; or not string match -q -- '-*' $candidate
            printf '%s\n' $candidate
        end
    end
end
complete -c gpusetup -f -a '(__gpusetup_candidates)'
