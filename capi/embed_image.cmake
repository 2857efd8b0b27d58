# Writes `stem`.c, which defines the bytes of `stem`.cyb as the array `name`. An unchanged file keeps
# its timestamp.

file(READ "${stem}.cyb" digits HEX)
string(REGEX REPLACE "(..)" "0x\\1,\n" elements "${digits}")
# A script's constant tables are used in place only if they are aligned.
file(CONFIGURE OUTPUT "${stem}.c" CONTENT "#include \"${name}.h\"
__attribute__((aligned(8))) const unsigned char ${name}[] = {\n${elements}};
const size_t ${name}_size = sizeof ${name};
")
