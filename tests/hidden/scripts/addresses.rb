# Keeps 16 MiB from malloc as integers, only reads them, and leaks 384 MiB beside them.
require "fiddle"

BYTES = 8192

def filled(byte)
  address = Fiddle.malloc(BYTES)
  MEMSET.call(address, byte, BYTES)
  address
end

MEMSET = Fiddle::Function.new(Fiddle::Handle::DEFAULT["memset"],
                              [Fiddle::TYPE_UINTPTR_T, Fiddle::TYPE_INT, Fiddle::TYPE_SIZE_T],
                              Fiddle::TYPE_VOID)

kept = []
48.times do |turn|
  64.times { kept << filled(kept.size % 127 + 1) } if turn < 32
  1024.times { filled(0xee) }
end

MEMCMP = Fiddle::Function.new(Fiddle::Handle::DEFAULT["memcmp"],
                              [Fiddle::TYPE_UINTPTR_T, Fiddle::TYPE_VOIDP, Fiddle::TYPE_SIZE_T],
                              Fiddle::TYPE_INT)
fillings = (1..127).map { |byte| byte.chr * BYTES }
kept.each_with_index do |address, index|
  abort "damaged" unless MEMCMP.call(address, fillings[index % 127], BYTES).zero?
end
puts "intact"
exit(File.read("/proc/self/status")[/VmHWM:\s*(\d+)/, 1].to_i > 100 << 10 ? 3 : 0)
