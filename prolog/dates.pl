% Dates and times.

%! parse_time(+Text, -Stamp) is semidet.
%  Reads a time such as '2024-03-01T12:00:00Z', as the seconds since the start of 1970.
parse_time(Text, Stamp) :- parse_time(Text, _, Stamp).

%! format_time(+Output, +Format, +Time) is det.
%  Writes a stamp or a date term to an output as format/3 takes it, with directives such as %Y.
format_time(Output, Format, Time) :-
    '$time_text'(Format, Time, Text),
    format(Output, '~w', [Text]).

%! format_time(+Output, +Format, +Time, +Locale) is det.
%  The same as format_time/3. The only Locale is posix.
format_time(Output, Format, Time, Locale) :-
    must_be(oneof([posix]), Locale),
    format_time(Output, Format, Time).
