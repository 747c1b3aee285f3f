#![no_main]

keel_fuzz::program!(keel_fuzz::parse_ir, "ir.txt");
