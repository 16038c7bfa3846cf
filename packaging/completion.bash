# shellcheck shell=bash
_skewscope() {
    local current=${COMP_WORDS[COMP_CWORD]} words=
    case ${COMP_WORDS[COMP_CWORD - 1]} in
    --format) words="text json markdown html" ;;
    --fail-on) words="warning critical" ;;
    --view) words="@views@" ;;
    --theme) words="light dark" ;;
    *)
        if [[ $current == -* ]]; then
            case ${COMP_WORDS[1]} in
            report) words="--output --redact --format --fail-on --operators --cores" ;;
            compare) words="--output --redact --format --fail-on" ;;
            shot) words="--output --redact --view --stage --query --size --theme" ;;
            history) words="--output --redact --format" ;;
            save) words="--output --redact" ;;
            *) words="--version" ;;
            esac
            words+=" --sample --app --header --ca-cert --help"
        elif ((COMP_CWORD == 1)); then
            words="report shot compare save history"
        fi
        ;;
    esac
    mapfile -t COMPREPLY < <(compgen -W "$words" -- "$current")
}
complete -o default -F _skewscope skewscope
