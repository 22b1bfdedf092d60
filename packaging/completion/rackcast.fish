# Completion for fish. The program says what may come next.

function __rackcast_complete
    set -l words (commandline --current-process --tokenize --cut-at-cursor)
    set -l typed (commandline --current-token --cut-at-cursor)
    set -l lines ($words[1] --complete $words[2..] "$typed" 2>/dev/null)
    string join \n -- $lines[2..]
    switch "$lines[1]"
        case files
            __fish_complete_path "$typed"
        case folders
            __fish_complete_directories "$typed"
    end
end

complete --command rackcast --no-files --arguments '(__rackcast_complete)'
