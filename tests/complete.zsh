# Usage: zsh -f complete.zsh DIRECTORY LINE
# Prints what zsh offers at the end of LINE, with the completions in DIRECTORY. Completion works
# only in an interactive shell, so this types at one through a pseudo-terminal.

zmodload zsh/zpty
export completions=$1 offers=$(mktemp) setup=$(mktemp)

cat >$setup <<'ZSH'
fpath=($completions $fpath)
autoload -U compinit
compinit -u -D

# Records the matches of every call that would add some.
compadd() {
    local -a matches
    if ((!${@[(I)-[ADO]]})); then
        builtin compadd -O matches "$@"
        print -rl -- $matches >>$offers
    fi
    builtin compadd "$@"
}
comppostfuncs=(exit)
ZSH

zpty shell zsh -f -i
zpty -w shell 'source $setup'
zpty -w -n shell "$2"$'\t'
zpty -r shell >/dev/null
grep . $offers | sort -u
rm -f $offers $setup
