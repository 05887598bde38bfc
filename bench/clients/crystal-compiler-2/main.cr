# Input for the compiler's semantic pass: macros write many small classes, and
# each one instantiates generic collections and iterators afresh. It is
# type-checked and never run.
abstract class Reading
  abstract def weight : Float64
end

class Series(T)
  include Enumerable(T)

  @items = Deque(T).new

  def <<(item : T)
    @items << item
    self
  end

  def each(&)
    @items.each { |item| yield item }
  end

  def summary : String
    {% puts "typed a series of #{T}" if T.name.ends_with?("0") %}
    groups = group_by(&.label).transform_values { |items| items.sum(&.weight) }
    windows = @items.each.select(&.valid?).map(&.value).each_slice(4).to_a
    ranked = to_a.sort_by!(&.weight).uniq.map_with_index { |item, rank| {rank, item} }
    "#{groups} #{windows} #{ranked.to_h} #{to_set.size}"
  end
end

{% for i in 100..150 %}
  {% type = %w[Int32 String Float64 Char Int64][i % 5].id %}
  class Sensor{{i}} < Reading
    getter label = "sensor {{i}}"
    getter value : {{type}}?
    def_equals_and_hash label, value

    def valid? : Bool
      !value.nil?
    end

    def weight : Float64
      value.to_s.size * {{i}}.0
    end
  end

  puts (Series(Sensor{{i}}).new << Sensor{{i}}.new).summary
{% end %}
