fn main() {
    let mut build = cc::Build::new();
    assert!(build.get_compiler().is_like_gnu());
    assert!(build.is_flag_supported("-Wshadow").is_ok_and(|supported| supported));
    assert!(build.is_flag_supported("-Wsuch-thing-ever").is_ok_and(|supported| !supported));
    build.file("src/circle.c").warnings_into_errors(true).compile("circle");
}
