#include "backend/cpu/schedule.h"

#include "base/numeric.h"

enum { NO_LINE = -1 };

typedef struct {
    Schedule *schedule;
    int line_of[MAX_LINKS], uses_left[MAX_LINKS];
    bool busy[MAX_LINKS + 2];
} Scheduler;

static void add_move(Scheduler *scheduler, Move move) {
    scheduler->schedule->moves[scheduler->schedule->count++] = move;
}

static int take_line(Scheduler *scheduler) {
    int line = 0;
    while (scheduler->busy[line])
        line++;
    scheduler->busy[line] = true;
    scheduler->schedule->lines = MAX(scheduler->schedule->lines, line + 1);
    return line;
}

static void arrive_once(Scheduler *scheduler, int link) {
    if (scheduler->line_of[link] != NO_LINE || scheduler->uses_left[link] == 0)
        return;
    scheduler->line_of[link] = take_line(scheduler);
    add_move(scheduler, (Move){.kind = MOVE_ARRIVE, .link = link, .to = scheduler->line_of[link]});
}

bool schedule_create(Arena *arena, const Stage *stage, bool backward, Schedule *schedule) {
    *schedule = (Schedule){.moves = NEW(arena, Move, 4 * (size_t)stage->branch_count)};
    TRY(schedule->moves);
    Scheduler scheduler = {.schedule = schedule};
    const Branch *end = stage->branches + stage->branch_count;
    for (int link = 0; link < MAX_LINKS; link++)
        scheduler.line_of[link] = NO_LINE;
    for (const Branch *branch = stage->branches; branch < end; branch++)
        scheduler.uses_left[backward ? branch->to : branch->from]++;
    LinkSet saved = 0;
    for (int out = 0; out < MAX_LINKS; out++) {
        int sum = NO_LINE;
        for (const Branch *branch = stage->branches; branch < end; branch++) {
            if ((backward ? branch->from : branch->to) != out)
                continue;
            const int in = backward ? branch->to : branch->from;
            arrive_once(&scheduler, in);
            const int from = scheduler.line_of[in];
            const int to = --scheduler.uses_left[in] == 0 ? from : take_line(&scheduler);
            add_move(&scheduler, (Move){.kind = MOVE_SCREEN,
                                        .from = from,
                                        .to = to,
                                        .link = branch->from,
                                        .screen = branch->screen,
                                        .saves = !link_in(saved, in)});
            saved |= (LinkSet)1 << in;
            if (sum == NO_LINE) {
                sum = to;
                continue;
            }
            add_move(&scheduler, (Move){.kind = MOVE_ADD, .from = to, .to = sum});
            scheduler.busy[to] = false;
        }
        if (sum == NO_LINE)
            continue;
        arrive_once(&scheduler, out);
        add_move(&scheduler, (Move){.kind = MOVE_DEPART, .from = sum, .link = out});
        scheduler.busy[sum] = false;
    }
    return true;
}
