//! An optimizing compiler back end for language authors.
