% Directed graphs as sorted lists of Vertex-Neighbours, in which the neighbours are sorted too.

%! vertices_edges_to_ugraph(+Vertices, +Edges, -Graph) is det.
%  Graph has these vertices and From-To edges, and the ends of the edges.
vertices_edges_to_ugraph(Vertices, Edges, Graph) :-
    pairs_keys_values(Edges, Froms, Tos),
    append([Vertices, Froms, Tos], Mentioned),
    sort(Mentioned, All),
    sort(Edges, Sorted),
    '$adjacency'(All, Sorted, Graph).

'$adjacency'([], _, []).
'$adjacency'([Vertex|Vertices], Edges, [Vertex-Neighbours|Graph]) :-
    '$same_key'(Edges, Vertex, Neighbours, Rest),
    '$adjacency'(Vertices, Rest, Graph).

%! vertices(+Graph, -Vertices) is det.
%  The vertices of Graph.
vertices(Graph, Vertices) :- pairs_keys(Graph, Vertices).

%! edges(+Graph, -Edges) is det.
%  The From-To edges of Graph.
edges([], []).
edges([From-Tos|Graph], Edges) :- foldl('$edge'(From), Tos, Edges, Rest), edges(Graph, Rest).

'$edge'(From, To, [From-To|Edges], Edges).

%! neighbours(+Vertex, +Graph, -Neighbours) is semidet.
%  The edges from Vertex lead to Neighbours.
neighbours(Vertex, Graph, Neighbours) :- member(Other-Found, Graph), Other == Vertex, !, Neighbours = Found.

%! neighbors(+Vertex, +Graph, -Neighbours) is semidet.
%  The same as neighbours/3.
neighbors(Vertex, Graph, Neighbours) :- neighbours(Vertex, Graph, Neighbours).

%! add_vertices(+Graph0, +Vertices, -Graph) is det.
%  Graph is Graph0 with these vertices.
add_vertices(Graph0, Vertices, Graph) :- '$extend_graph'(Graph0, Vertices, [], Graph).

%! add_edges(+Graph0, +Edges, -Graph) is det.
%  Graph is Graph0 with these edges and their ends.
add_edges(Graph0, Edges, Graph) :- '$extend_graph'(Graph0, [], Edges, Graph).

'$extend_graph'(Graph0, NewVertices, NewEdges, Graph) :-
    vertices(Graph0, OldVertices), append(NewVertices, OldVertices, Vertices),
    edges(Graph0, OldEdges), append(NewEdges, OldEdges, Edges),
    vertices_edges_to_ugraph(Vertices, Edges, Graph).

%! del_edges(+Graph0, +Edges, -Graph) is det.
%  Graph is Graph0 without these edges.
del_edges(Graph0, Edges, Graph) :-
    vertices(Graph0, Vertices), edges(Graph0, Old),
    sort(Edges, Unwanted), ord_subtract(Old, Unwanted, Kept),
    '$adjacency'(Vertices, Kept, Graph).

%! del_vertices(+Graph0, +Vertices, -Graph) is det.
%  Graph is Graph0 without these vertices and their edges.
del_vertices(Graph0, Vertices, Graph) :-
    sort(Vertices, Unwanted),
    convlist('$without_vertices'(Unwanted), Graph0, Graph).

'$without_vertices'(Unwanted, Vertex-Old, Vertex-New) :-
    \+ ord_memberchk(Vertex, Unwanted),
    ord_subtract(Old, Unwanted, New).

%! transpose_ugraph(+Graph, -Transposed) is det.
%  Transposed has each edge of Graph turned round.
transpose_ugraph(Graph, Transposed) :-
    vertices(Graph, Vertices), edges(Graph, Edges),
    transpose_pairs(Edges, Turned),
    '$adjacency'(Vertices, Turned, Transposed).

%! reachable(+Vertex, +Graph, -Vertices) is semidet.
%  Vertices are those that paths from Vertex reach, itself included.
reachable(Vertex, Graph, Vertices) :- list_to_assoc(Graph, Map), '$reached'(Map, [Vertex], Vertices).

%! transitive_closure(+Graph, -Closure) is det.
%  Closure has an edge for each path of Graph.
transitive_closure(Graph, Closure) :-
    list_to_assoc(Graph, Map),
    pairs_keys_values(Graph, Vertices, Neighbours),
    maplist('$reached'(Map), Neighbours, Reached),
    pairs_keys_values(Closure, Vertices, Reached).

'$reached'(Map, Starts, Vertices) :- '$depth_first'(Map, Starts, Order), sort(Order, Vertices).

%! top_sort(+Graph, -Sorted) is semidet.
%  Sorted has each vertex before its neighbours. It fails if Graph has a cycle.
top_sort(Graph, Sorted) :-
    list_to_assoc(Graph, Map),
    vertices(Graph, Vertices), reverse(Vertices, Starts),
    '$depth_first'(Map, Starts, Order),
    foldl('$take_source', Order, Map, _),
    Sorted = Order.

'$take_source'(Vertex, Map0, Map) :-
    del_assoc(Vertex, Map0, Neighbours, Map),
    forall('$one_of'(Neighbours, Next), '$has_key'(Map, Next)).

'$has_key'(Map, Key) :- get_assoc(Key, Map, _).

% The vertices that a search reaches, each before those that it finished earlier.
'$depth_first'(Map, Starts, Order) :-
    empty_assoc(None),
    foldl('$visit'(Map), Starts, None-[], _-Order).

'$visit'(Map, Vertex, Seen0-Order0, Seen-Order) :-
    (   get_assoc(Vertex, Seen0, _)
    ->  Seen-Order = Seen0-Order0
    ;   put_assoc(Vertex, Seen0, true, Seen1),
        get_assoc(Vertex, Map, Neighbours),
        foldl('$visit'(Map), Neighbours, Seen1-Order0, Seen-Later),
        Order = [Vertex|Later]
    ).
