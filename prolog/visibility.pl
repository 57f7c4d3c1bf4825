% An example is its key. Any other row is seen(Key, Example), so that it shows only what that
% example could know. A view is [Example], or [] for a row that was reached from no example.
hornbeam_row(Row, Key, View) :-
    (   var(Row) -> View = []
    ;   Row = seen(Key, Example) -> View = [Example]
    ;   Key = Row, View = []
    ).
hornbeam_example_row(Row, Key, View) :-
    (   var(Row) -> View = []
    ;   Row = seen(Key, Example) -> View = [Example]
    ;   Key = Row, View = [Row]
    ).

hornbeam_name([], Key, Key).
hornbeam_name([Example], Key, Row) :- ( Row == Key -> true ; Row = seen(Key, Example) ).
hornbeam_example_name([], Key, Key).
hornbeam_example_name([Example], Key, Row) :-
    ( Key == Example -> Row = Key ; Row == Key -> true ; Row = seen(Key, Example) ).

hornbeam_view([], View, View).
hornbeam_view([Example], _, [Example]).

hornbeam_viewed([]) :- hornbeam_any_time.
hornbeam_viewed([_]).

% A query may read all rows. Learners and models replace this clause with an error.
hornbeam_any_time.
