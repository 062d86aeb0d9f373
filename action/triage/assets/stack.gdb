# Runs a program to its first fatal signal, and prints what debugger.c reads.
set auto-load off
set debug-file-directory /dev/null
set width 0
set disable-randomization off
set print frame-arguments none
run
echo \nfuzzmend-stack\n
info proc mappings
printf "#0 %#lx\n", $pc
backtrace 200
