#![no_main]

keel_fuzz::program!(keel_fuzz::compile, "c.txt");
