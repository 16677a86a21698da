# Judges a JSON report of runs of the cases. $listing is what the program lists (cases/case.h), and
# $statuses has a line "NAME RUN STATUS" for each run. Prints "GROUP/NAME<tab>FAULT" for each case
# that was run, where the fault is empty if all its runs gave what they should.

def sizes: "\(.kind) \(.bytes)/\(.blocks)"
    + if .indirect_blocks > 0 then " holding \(.indirect_bytes)/\(.indirect_blocks)" else "" end;

def names($function): any(.[]; .function // "" | . == $function or startswith($function + "("));

def describe: "\(sizes) in \([.stack[].function] | join("<"))"
    + if .lost_at != [] then " freeing in \([.lost_at[].function] | join("<"))" else "" end;

def expectations($name): split("; ") | map(
    capture("^(?<sizes>.*?)( in (?<made>\\w+))??( freeing in (?<freed>\\w+))?$") | .made //= $name);

def meets($wanted): sizes == $wanted.sizes and (.stack | names($wanted.made))
    and (.lost_at | if $wanted.freed then names($wanted.freed) else . == [] end);

def fault($wanted):
    [.[].leaks[]] as $found
    | if . == [] or any(.[]; .checked | not) then "not checked"
      elif ($found | map(sizes) | sort) == ($wanted | map(.sizes) | sort)
          and all($wanted[]; . as $one | any($found[]; meets($one))) then empty
      else "found: \($found | map(describe) | join("; "))" end;

# The leaks of a program that a case has run count as the case's own, which starts before it.
(reduce (.processes[] | select(.command | startswith("./cases"))) as $process ({};
    ($process.command | split(" ")) as $words
    | if $words[2] then .current = "\($words[1]) \($words[2])" else . end
    | .[.current] += [$process])) as $processes
| ($statuses | split("\n") | map(select(. != "") | split(" ")) | group_by(.[0])
    | map({(.[0][0]): .}) | add) as $runs
| $listing | split("\n")[] | split("\t") as [$group, $name, $status, $leaks]
| select($name and $runs[$name])
| ($leaks | expectations($name)) as $wanted
| [$runs[$name][]
    | if .[2] != $status then "status \(.[2]), not \($status)"
      else $processes["\($name) \(.[1])"] // [] | fault($wanted) end]
| "\($group)/\($name)\t\(if . == [] then "" else "\(length) of \($runs[$name] | length) runs: \(.[0])" end)"
