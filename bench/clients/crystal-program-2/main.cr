# A search engine's index: documents of strings and growing posting lists stay
# alive, while documents are replaced at random and queries intersect the lists.
DOCUMENTS = 60_000
UPDATES   = 90_000
SYLLABLES = %w[ka lo mi ren tu sha vor el din pa qu os bri zen ul fe]

class Document
  getter id : Int32
  getter text : String
  getter words : Array(String)
  property? current = true

  def initialize(@id, @text)
    @words = @text.split.uniq
  end
end

class Index
  getter postings = Hash(String, Array(Document)).new

  def add(document : Document)
    document.words.each do |word|
      list = postings[word] ||= [] of Document
      list = postings[word] = list.select(&.current?) if list.size % 32 == 31 && document.id.even?
      list << document
    end
    document
  end

  def search(first : String, second : String) : Array(Int32)
    candidates = postings[first]? || return [] of Int32
    candidates.last(20).select { |d| d.current? && d.words.includes?(second) }.map(&.id)
  end
end

def random_text(random) : String
  String.build do |text|
    (6 + random.rand(14)).times do
      (3 + random.rand(2)).times { text << SYLLABLES[random.rand(SYLLABLES.size)] }
      text << ' '
    end
  end
end

random = Random::PCG32.new(7_u64)
index = Index.new
shelf = Array.new(DOCUMENTS) { |id| index.add(Document.new(id, random_text(random))) }

hits = 0_i64
UPDATES.times do |step|
  slot = random.rand(DOCUMENTS)
  shelf[slot].current = false
  shelf[slot] = index.add(Document.new(DOCUMENTS + step, random_text(random)))
  query = shelf[random.rand(DOCUMENTS)].words
  hits += index.search(query.first, query.last).sum(0_i64)
end

puts "#{index.postings.size} words, #{shelf.sum(&.text.bytesize)} bytes, hits #{hits}"
