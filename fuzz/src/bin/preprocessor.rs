#![no_main]

keel_fuzz::program!(keel_fuzz::preprocess, "preprocessor.txt");
