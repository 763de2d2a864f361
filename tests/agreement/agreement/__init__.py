"""Generates links, runs them for real, and compares accdoctor's predictions with what happened.

units, host_units, device_units   the sources of the pool
pool                              compiles each object once
plan, compose, mutate             a random link as data, and ways to break it
render                            that link as files and a command
oracle, complaints                what the real tools say; they know nothing of accdoctor
prediction                        what accdoctor says
trial, report, cli                the comparison and its figures
installed                         the same comparison for the files of this machine
"""
