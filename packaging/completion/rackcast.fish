# Completion for fish. The program says what may come next.

function __rackcast_complete
    set -l words (commandline --current-process --tokenize --cut-at-cursor)
    set -l typed (commandline --current-token --cut-at-cursor)
    set -l lead ''
    if set -l parts (string match --regex -- '^(--[^=]*)=(.*)' "$typed")
        set --append words $parts[2]
        set lead $parts[2]=
        set typed $parts[3]
    end
    set -l lines ($words[1] --complete $words[2..] "$typed" 2>/dev/null)
    switch "$lines[1]"
        case files
            set --append lines (__fish_complete_path "$typed")
        case folders
            set --append lines (__fish_complete_directories "$typed")
    end
    string join \n -- $lead$lines[2..]
end

complete --command rackcast --no-files --arguments '(__rackcast_complete)'
