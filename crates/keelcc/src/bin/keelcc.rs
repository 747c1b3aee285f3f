fn main() {
    keelcc::keelcc()
}
