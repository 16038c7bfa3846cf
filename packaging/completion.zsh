#compdef skewscope
_arguments \
    '(-o --output)'{-o,--output}'[file to write]:file:_files' \
    '--format[form of the report]:format:(text json markdown html)' \
    '--cores[also predict the run on this many cores]:cores:' \
    '--fail-on[exit with 1 on a finding this severe]:severity:(warning critical)' \
    '--view[view to draw]:view:(@views@)' \
    '--stage[stage to draw]:ID[.ATTEMPT]:' \
    '--query[query to draw]:ID:' \
    '--size[size in pixels]:WxH:' \
    '--theme[colours]:theme:(light dark)' \
    '--redact[replace names, hosts, paths and literals with aliases]' \
    '--operators[add the operators of each query to the JSON]' \
    '--sample[use the bundled sample log]' \
    '*--app[pick one of several applications]:ID[/ATTEMPT]:' \
    '*--header[send to the server]:header:' \
    '--ca-cert[trust this CA]:file:_files' \
    '(-)'{-h,--help}'[print the help]' \
    '(-)'{-v,--version}'[print the version]' \
    '1:command or source:{_alternative "commands:command:(report shot compare save history)" "files:source:_files"}' \
    '*:source:_files'
