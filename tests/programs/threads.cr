# Fibers on several threads, weak references and a fork, for Crystal with -Dpreview_mt.
require "weak_ref"

results = Channel(Int64).new
200.times do |fiber|
  spawn do
    sum = 0_i64
    held = Array.new(200) { |i| "held #{i} #{fiber}" }
    weak = WeakRef.new(held)
    30.times do
      numerals = Array.new(1000) { |i| (i * fiber).to_s }
      Fiber.yield
      sum += numerals.sum(&.to_i64) + weak.value.not_nil!.sum(&.size)
    end
    results.send sum + held.size
  end
end
puts (1..200).sum { results.receive }
puts Process.new("true").wait.success?
