# Completion of sercat for fish. Commands, options and formats are asked from the program.

function __sercat_commands
    sercat --help 2>/dev/null | sed -nE '/^Commands:/,/^$/ s/^  ([a-z-]+) +/\1\t/p'
end

# The catalogue's entries and libraries.
function __sercat_types
    sercat types --list 2>/dev/null | sed -E 's/ .*//; p; s|/.*||'
end

function __sercat_command_is
    set -l words (commandline -opc)
    test "$words[2]" = $argv[1]
end

# Prints the switches of complete that describe an option's argument.
function __sercat_argument -a placeholder
    switch $placeholder
        case ''
        case DTYPE
            printf '%s\n' -x -a 'float{64,32,16} bfloat16 float8_{e4m3fn,e4m3fnuz,e5m2,e5m2fnuz}'
        case FILE SAMPLE
            printf '%s\n' -r -F
        case FORMAT
            printf '%s\n' -x -a '(sercat plugins --formats 2>/dev/null)'
        case LAYOUT
            printf '%s\n' -x -a 'COO COOC COOR CSC CSR CVEC DCSC DCSR DMAT DMATC DMATR DVEC'
        case LEVEL
            printf '%s\n' -x -a '0 1 2 3 4 5 6 7 8 9'
        case NAMES
            printf '%s\n' -x -a 'metric numeric-sizes metric,numeric-sizes'
        case ORDER
            printf '%s\n' -x -a 'abs relative'
        case RULE
            printf '%s\n' -x -a 'last sum'
        case PAIRING
            printf '%s\n' -x -a 'name position'
        case TYPES
            printf '%s\n' -r -F -a '(__sercat_types)'
        case WHEN
            printf '%s\n' -x -a 'always auto never'
        case '*'
            printf '%s\n' -x
    end
end

complete -c sercat -n __fish_use_subcommand -f -a '(__sercat_commands)'
complete -c sercat -n __fish_use_subcommand -s h -l help -d 'show the commands'
complete -c sercat -n __fish_use_subcommand -l version -d 'show the version'
complete -c sercat -n '__sercat_command_is types' -a '(__sercat_types)'

for command in (__sercat_commands | string replace -r '\t.*' '')
    sercat $command --help |
        sed -nE '/^Options:/,/^$/ s/^  (-(.), |    )--([a-z-]+)( ([A-Z=]+))?  +/\2:\3:\5:/p' |
        while read -l -d : letter name placeholder help
            set -l switches (__sercat_argument "$placeholder")
            test -n "$letter"; and set -a switches -s $letter
            complete -c sercat -n "__sercat_command_is $command" -l $name -d $help $switches
        end
end
