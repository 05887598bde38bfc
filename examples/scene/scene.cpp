/* A scene graph with parent links, observers and file handles.
 *
 * Nodes are collected, since they form cycles and nobody cares when they go. Files are counted,
 * so that one is closed the moment that its last user lets go. */
#include <winnow/winnow.hpp>

#include <cstdio>
#include <stdexcept>
#include <string>

namespace
{

class LogFile
{
public:
    static inline int open_count = 0;

    LogFile() : file_(std::tmpfile())
    {
        if (!file_)
            throw std::runtime_error("cannot open a temporary file");
        open_count++;
    }
    LogFile(const LogFile &) = delete;
    LogFile &operator=(const LogFile &) = delete;
    ~LogFile()
    {
        std::fclose(file_);
        open_count--;
    }

    void write(const std::string &line) { std::fprintf(file_, "%s\n", line.c_str()); }

    void trace(winnow::Visitor &) {} /* it holds no references */

private:
    std::FILE *file_;
};

class Node;

/* It has no trace, so it is scanned conservatively and may hold plain pointers. */
struct Observer {
    winnow::Function<void(Node &)> on_move;
};

class Node
{
public:
    explicit Node(std::string name) : name_(std::move(name)) {}

    /* A destructor may use what its object owns, but not its Members, which may have gone first. */
    ~Node()
    {
        if (log)
            log->write(name_ + " is gone");
    }

    Node *add(std::string name)
    {
        Node *child = winnow::make<Node>(std::move(name));
        child->parent_ = this;
        children_.push_back(child);
        return child;
    }

    void remove_children() { children_.clear(); }

    /* The node does not keep its observers. */
    void watch(Observer *observer) { observers_.push_back(observer); }

    void move(int distance)
    {
        offset_ += distance;
        for (const winnow::Weak<Observer> &watching : observers_)
            if (Observer *observer = watching.get())
                observer->on_move(*this);
    }

    int position() const { return offset_ + (parent_ ? parent_->position() : 0); }
    std::string path() const { return (parent_ ? parent_->path() : "") + "/" + name_; }

    void trace(winnow::Visitor &visit) { visit(parent_, children_, observers_, log); }

    winnow::Ref<LogFile> log;

private:
    std::string name_;
    int offset_ = 0;
    winnow::Member<Node> parent_;
    winnow::Vector<winnow::Member<Node>> children_;
    winnow::Vector<winnow::Weak<Observer>> observers_;
};

/* Lives in malloc's memory, so it needs Roots. */
struct Game {
    winnow::Root<Node> world = winnow::make<Node>("world");
    winnow::Root<Observer> camera;
};

void load_level(Game &game)
{
    Node *level = game.world->add("level");
    Node *ship = level->add("ship");
    for (int i = 0; i < 20; i++)
        ship->add("turret " + std::to_string(i))->log = winnow::make_ref<LogFile>();

    game.camera = winnow::make<Observer>([level](Node &node) {
        std::printf("%s is at %d, %d into its level\n", node.path().c_str(), node.position(),
                    node.position() - level->position());
    });
    ship->watch(game.camera);
    level->move(100);
    ship->move(5);
}

void play()
{
    winnow::defer_destructors(); /* to the end of the frame */
    auto game = std::make_unique<Game>();

    game->world->log = winnow::make_ref<LogFile>();
    game->world->log.reset();
    std::printf("after the last Ref has gone: %d files open\n", LogFile::open_count);

    /* A frame of its own, so that no pointer into the level is left in this one. */
    void (*volatile load)(Game &) = load_level;
    load(*game);
    std::printf("with the level loaded: %d files open\n", LogFile::open_count);

    game->camera = nullptr;
    game->world->remove_children();
    winnow::collect();
    std::printf("after a collection: %d files open\n", LogFile::open_count);

    winnow::run_destructors();
    std::printf("at the end of the frame: %d files open\n", LogFile::open_count);
}

} // namespace

int main()
{
    try {
        play();
    } catch (const std::exception &error) {
        std::fprintf(stderr, "scene: %s\n", error.what());
        return 1;
    }
}
