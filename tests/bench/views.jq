# From what an archive stores to what sercat cat should print.

def shogun_scalar: 1;
def shogun_vector: 2;

def rows_of_columns($nrows):
    [range($nrows) as $row | [.[range($row; length; $nrows)]]];

def shogun_value:
    .value0 as $shape
    | .value2
    | if $shape == shogun_scalar then .
      elif $shape == shogun_vector then [.[]][2:]
      else .num_rows as $nrows | [.[]][3:] | rows_of_columns($nrows)
      end;

def shogun_view:
    map_values(map_values(shogun_value));

def records_view:
    .records |= map(.features |= [.[]]);

# A double has several right spellings, and jq keeps a number's own until it computes with it.
def respell_numbers:
    walk(if type == "number" then . * 1 else . end);
