# Bash completion for tyto, from its own help.
_tyto() {
    local word=${COMP_WORDS[COMP_CWORD]} last=${COMP_WORDS[COMP_CWORD - 1]} choices=
    local command=("$1" "${COMP_WORDS[1]}")
    case ${COMP_WORDS[1]} in simulate | train | score) command+=("${COMP_WORDS[2]}") ;; esac
    if ((COMP_CWORD == 1)); then
        choices="map scene check devices simulate train score --help --version"
    elif ((COMP_CWORD == 2 && ${#command[@]} == 3)); then
        choices="map scene"
    elif [[ $last == --array ]]; then
        choices="vogel64 uma16 uma16-mirrored uma8 respeaker-usb respeaker-hat respeaker-6 matrix-voice
            matrix-creator xvf3800 kinect ps-eye ami libricss stereo xy binaural tetra eigenmike a-format foa fuma hoa"
    elif [[ $word == -* ]]; then
        choices=$("${command[@]}" --help 2>/dev/null | sed -n 's/^  \(-o, \)\?\(--[a-z-]*\).*/\2/p')
    elif [[ $last =~ ^--[a-z-]+$ ]]; then
        choices=$("${command[@]}" --help 2>/dev/null |
            sed -n "s/^  $last \([a-z0-9-]*|[a-z0-9|-]*\).*/\1/p" | tr '|' ' ')
    fi
    mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$word")
}
complete -o default -F _tyto tyto
