# Procedures, expressions, lists, dictionaries and strings.
set seed 1
proc random {limit} {
    global seed
    set seed [expr {($seed * 1103515245 + 12345) % 2147483648}]
    expr {($seed >> 8) % $limit}
}

proc word {length} {
    for {set i 0} {$i < $length} {incr i} { append word [string index "etaoinshr" [random 9]] }
    return $word
}

proc commonest {count} {
    for {set i 0} {$i < $count} {incr i} { incr seen([word 3]) }
    foreach {word times} $seen { lappend ranked [format "%04d %s" $times $word] }
    string map {" " " of "} [lindex [lsort $ranked] end]
}

proc edit_distance {from to} {
    set row [range [expr {[string length $to] + 1}]]
    foreach old [split $from ""] {
        set cost [expr {[lindex $row 0] + 1}]
        set next [list $cost]
        foreach new [split $to ""] diagonal [lrange $row 0 end-1] above [lrange $row 1 end] {
            set cost [expr {($cost < $above ? $cost : $above) + 1}]
            if {$diagonal + ($old ne $new) < $cost} { set cost [expr {$diagonal + ($old ne $new)}] }
            lappend next $cost
        }
        set row $next
    }
    lindex $row end
}

proc partitions {total largest} {
    if {$total <= 0 || $largest == 0} { return [expr {$total == 0}] }
    expr {[partitions [expr {$total - $largest}] $largest] + [partitions $total [expr {$largest - 1}]]}
}

for {set round 0} {$round < 3 * $scale} {incr round} {
    puts "[commonest 1500], [edit_distance [word 85] [word 85]], [partitions 17 17]"
}
