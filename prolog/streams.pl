% Input and output in the Edinburgh style, and conveniences on streams and text.

:- meta_predicate with_output_to(?, 0), initialization(0), initialization(0, +).

%!  see(+File) is det.
%   Makes a file or a stream the current input.
see(File) :-
    '$edinburgh_stream'(File, read, Stream),
    set_input(Stream).

%!  tell(+File) is det.
%   Makes a file or a stream the current output.
tell(File) :-
    '$edinburgh_stream'(File, write, Stream),
    set_output(Stream).

%!  append(+File) is det.
%   As tell/1, but writes after what the file holds.
append(File) :-
    '$edinburgh_stream'(File, append, Stream),
    set_output(Stream).

'$edinburgh_stream'(File, Mode, Stream) :-
    (   ( File == user ; is_stream(File) )
    ->  Stream = File
    ;   atom(File),
        stream_property(Stream, file_name(File)),
        stream_property(Stream, mode(Mode))
    ->  true
    ;   open(File, Mode, Stream)
    ).

%!  seeing(-Stream) is det.
%   The current input.
seeing(Stream) :-
    (   current_input(user_input)
    ->  Stream = user
    ;   current_input(Stream)
    ).

%!  telling(-Stream) is det.
%   The current output.
telling(Stream) :-
    (   current_output(user_output)
    ->  Stream = user
    ;   current_output(Stream)
    ).

%!  seen is det.
%   Closes the current input.
seen :-
    current_input(Stream),
    close(Stream).

%!  told is det.
%   Closes the current output.
told :-
    current_output(Stream),
    close(Stream).

%!  get0(-Code) is det.
%   As get_code/1.
get0(Code) :-
    get_code(Code).

%!  get0(+Stream, -Code) is det.
%   As get_code/2.
get0(Stream, Code) :-
    get_code(Stream, Code).

%!  get(-Code) is det.
%   Reads the next code that is not white space.
get(Code) :-
    get_code(Next),
    (   code_type(Next, space)
    ->  get(Code)
    ;   Code = Next
    ).

%!  skip(+Code) is det.
%   The same as skip/2 on the current input.
skip(Code) :-
    current_input(Stream),
    skip(Stream, Code).

%!  skip(+Stream, +Code) is det.
%   Reads up to and including this character or code, or to the end.
skip(Stream, Code) :-
    Wanted is [Code],
    repeat,
    get_code(Stream, Next),
    ( Next =:= Wanted ; Next =:= -1 ),
    !.

%!  put(+Code) is det.
%   Writes a character or a code.
put(Code) :-
    (   atom(Code)
    ->  put_char(Code)
    ;   put_code(Code)
    ).

%!  display(@Term) is det.
%   Writes a term without operators.
display(Term) :-
    write_term(Term, [ignore_ops(true)]).

%!  ttyflush is det.
%   Flushes standard output.
ttyflush :-
    flush_output(user_output).

%!  line_count(+Stream, -Line) is det.
%   The line that the stream has reached, from 1.
line_count(Stream, Line) :-
    stream_property(Stream, position('$stream_position'(_, Line, _, _))).

%!  line_position(+Stream, -Column) is det.
%   The column that the stream has reached, from 0.
line_position(Stream, Column) :-
    stream_property(Stream, position('$stream_position'(_, _, Column, _))).

%!  read_file_to_terms(+File, -Terms, +Options) is det.
%   The terms of a file.
read_file_to_terms(File, Terms, Options) :-
    '$open_to_read'(File, Options, Stream),
    call_cleanup('$read_terms'(Stream, Read), close(Stream)),
    Terms = Read.

'$open_to_read'(File, Options, Stream) :-
    option(encoding(Encoding), Options, text),
    open(File, read, Stream, [encoding(Encoding)]).

'$read_terms'(Stream, Terms) :-
    read(Stream, Term),
    (   Term == end_of_file
    ->  Terms = []
    ;   Terms = [Term|Rest],
        '$read_terms'(Stream, Rest)
    ).

%!  read_file_to_string(+File, -String, +Options) is det.
%   The text of a file.
read_file_to_string(File, String, Options) :-
    '$open_to_read'(File, Options, Stream),
    call_cleanup(read_string(Stream, _, String), close(Stream)).

%!  read_file_to_codes(+File, -Codes, +Options) is det.
%   The codes of a file.
read_file_to_codes(File, Codes, Options) :-
    read_file_to_string(File, String, Options),
    string_codes(String, Codes).

%!  read_stream_to_codes(+Stream, -Codes) is det.
%   The codes that are left in a stream.
read_stream_to_codes(Stream, Codes) :-
    read_string(Stream, _, String),
    string_codes(String, Codes).

%!  file_name_extension(?Base, ?Extension, ?Name) is semidet.
%   Name is Base, a dot and Extension, or just Base if Extension is ''.
file_name_extension(Base, Extension, Name) :-
    (   nonvar(Name)
    ->  (   sub_atom(Name, Before, 1, After, '.'),
            sub_atom(Name, _, After, 0, End),
            \+ ( member(Mark, ['.', /]), sub_atom(End, _, _, _, Mark) )
        ->  sub_atom(Name, 0, Before, _, Base), Extension = End
        ;   Base = Name, Extension = ''
        )
    ;   must_be(atomic, Base),
        ( Extension == '' ; file_name_extension(_, Extension, Base) )
    ->  Name = Base
    ;   atomic_list_concat([Base, Extension], '.', Name)
    ).

%!  directory_file_path(+Directory, +File, -Path) is det.
%   Path is File taken from Directory.
directory_file_path(Directory, File, Path) :-
    (   sub_atom(File, 0, _, _, /) -> Path = File
    ;   sub_atom(Directory, _, _, 0, /) -> atom_concat(Directory, File, Path)
    ;   atomic_list_concat([Directory, File], /, Path)
    ).

%!  atom_to_term(+Text, -Term, -Bindings) is det.
%   Reads a term, and gives its variables as a list of Name = Variable.
atom_to_term(Text, Term, Bindings) :-
    read_term_from_atom(Text, Term, [variable_names(Bindings)]).

%!  term_string(?Term, ?String, +Options) is det.
%   As term_string/2, with the options of read_term/2 or of write_term/2.
term_string(Term, String, Options) :-
    (   nonvar(String)
    ->  read_term_from_atom(String, Term, Options)
    ;   format(string(String), '~W', [Term, [quoted(true)|Options]])
    ).

%!  normalize_space(+Output, +Text) is det.
%   Writes the words of a text with single spaces, to an output as format/3 takes it.
normalize_space(Output, Text) :-
    split_string(Text, " \t\r\n", "", Parts),
    '$words'(Parts, Words),
    atomic_list_concat(Words, ' ', Normal),
    format(Output, '~a', [Normal]).

'$words'([], []).
'$words'([Part|Parts], Words) :-
    (   Part == ""
    ->  Words = Rest
    ;   Words = [Part|Rest]
    ),
    '$words'(Parts, Rest).
