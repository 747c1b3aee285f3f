# What a profile is made from. It shares no code with the timed script: a ledger, a cipher and the towers of Hanoi.
set state 2024
proc draw {limit} {
    expr {[set ::state [expr {$::state * 48271 % 2147483647}]] % $limit}
}

proc ledger {entries} {
    set balances [dict create]
    while {[incr entries -1] >= 0} {
        set name "account[draw 300]"
        if {![dict exists $balances $name]} { dict set balances $name 0 }
        dict set balances $name [expr {[dict get $balances $name] + [draw 200] - 100}]
        incr visits($name)
    }
    foreach name [lsort [dict keys $balances]] { lappend lines [format "%s %5d" $name $visits($name)] }
    join [lrange $lines 0 end-1] ", "
}

proc cipher {text key} {
    set alphabet abcdefghijklmnopqrstuvwxyz
    foreach letter [split $text ""] {
        set place [string first $letter $alphabet]
        append secret [expr {$place < 0 || $letter eq "z" ? "." : [string index $alphabet [expr {($place + $key) % 26}]]}]
    }
    string length [string map {.. .} $secret]
}

proc hanoi {discs pegs} {
    if {$discs == 0} { return 0 }
    set moves [hanoi [expr {$discs - 1}] [list [lindex $pegs 0] [lindex $pegs 2] [lindex $pegs 1]]]
    expr {$moves + 1 + [hanoi [expr {$discs - 1}] [lreverse $pegs]]}
}

set text [ledger 8000]
for {set key 1} {$key < 4} {incr key} { puts "[cipher $text $key] [hanoi 11 {a b c}]" }
