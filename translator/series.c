/* Loops that follow one another, with nothing between them, and that share an array. The target may
 * run such a series as one, so that the array need not leave it in between:
 *
 *     if (!px_nest_run(both)) {
 *         if (!px_nest_run(the first)) for (...) t[y][x] = ...;
 *         if (!px_nest_run(the second)) for (...) ... = t[y - 1][x];
 *     }
 *
 * A series grows by one loop at a time, for as long as each makes it cheaper. */
#include "translator/translate.h"

enum { LONGEST_SERIES = 8 };

typedef struct {
    px_decision *loops[LONGEST_SERIES];
    size_t count;
    double traffic; /* of those loops, by the best plan so far */
} series;

static bool may_join(const px_translation *t, const px_decision *d) {
    PX_EACH(outer, t->loops)
        if (outer->fate == PX_ENCLOSES && outer->site->start < d->site->start &&
            d->site->start < outer->site->end)
            return false;
    return d->fate == PX_REPLACED && d->replacement.traffic > 0 && px_can_be_joined(d->site);
}

/* NULL if no loop comes next, or if a directive other than its pragma stands before it. */
static px_decision *follower_of(const px_translation *t, const px_decision *d) {
    PX_EACH(next, t->loops) {
        const px_site *site = next->site;
        if (site->previous != d->site)
            continue;

        for (size_t at = d->site->end; at < site->start; at++)
            if (t->file.source.text[at] == '#' &&
                (site->marking == PX_UNMARKED || at != site->pragma_start))
                return NULL;
        return next;
    }
    return NULL;
}

static bool shares_array(const series *s, const px_site *site) {
    for (size_t i = 0; i < s->count; i++)
        PX_EACH(theirs, s->loops[i]->site->ir.objects)
            PX_EACH(own, site->ir.objects)
                if ((*own)->is_array && px_is_same_outer(*own, *theirs))
                    return true;
    return false;
}

/* A site that stands for them all. Its "loop" is an `if` that is always taken. */
static px_site *joint_site(px_translation *t, const series *s) {
    const px_site *first = s->loops[0]->site;
    px_site *site = PX_NEW(&t->arena, px_site, 1);
    *site = (px_site){first->position, first->start, s->loops[s->count - 1]->site->end,
                      first->numbered_line, .ir = {&t->arena}};

    px_ir *ir = &site->ir;
    site->loop = px_new_stmt(ir, (px_stmt){PX_DO_IF, site->position, .value = px_int(ir, 1)});
    for (size_t i = 0; i < s->count; i++)
        px_join_site(ir, &site->loop->body, s->loops[i]->site);
    return site;
}

/* False unless the target takes them together, and for less than `traffic`. */
static bool try_series(px_translation *t, const px_mesh_model *model, px_search *search,
                       series *s) {
    px_site *site = joint_site(t, s);
    *search = (px_search){&site->ir, t->file.source, .takes_dependences = true, .model = model};
    px_inner_search inner = {search, &t->file, .wants_all = true, .serial_loop = site->loop};
    px_stmt *whole = px_bands_in_serial_loop(&inner, site->loop);

    bool are_all_bands = true;
    PX_EACH(stmt, whole->body)
        are_all_bands &= (*stmt)->band != NULL;
    px_replacement joint = {0};
    if (are_all_bands) {
        px_task task = px_task_for(search, model, site, whole, inner.found);
        for (size_t i = 1; i < s->count; i++)
            PX_ADD(&t->arena, task.followers, s->loops[i]->site);
        joint = t->target->join(&task);
    }
    px_search_end(search);
    if (!are_all_bands || joint.refusal.text || joint.traffic >= s->traffic)
        return false;

    s->traffic = joint.traffic;
    s->loops[0]->series = site;
    s->loops[0]->joint = joint;
    return true;
}

static void explain(px_translation *t, const series *s) {
    int first = s->loops[0]->site->position.line;
    int last = s->loops[s->count - 1]->site->position.line;
    const char *text = px_sprint(&t->arena,
                                 "the loops from line %d to %d run as one, since less then crosses "
                                 "the port; on a smaller mesh each moves its own arrays",
                                 first, last);
    px_replacement *leader = &s->loops[0]->replacement;
    leader->assembly = px_sprint(&t->arena, "%s\n; The loops from line %d to %d, as one\n%s",
                                 leader->assembly, first, last, s->loops[0]->joint.assembly);

    for (size_t i = 0; i < s->count; i++) {
        px_decision *d = s->loops[i];
        PX_ADD(&t->arena, d->replacement.routes, (px_remark){d->site->position, text});
    }
}

void px_join_loops(px_translation *t, const px_mesh_model *model, px_search *search) {
    size_t taken_until = 0;
    PX_EACH(first, t->loops) {
        if (first->site->start < taken_until || !may_join(t, first))
            continue;

        series s = {{first}, 1, first->replacement.traffic};
        while (s.count < LONGEST_SERIES) {
            px_decision *next = follower_of(t, s.loops[s.count - 1]);
            if (!next || !may_join(t, next) || !shares_array(&s, next->site))
                break;

            series longer = s;
            longer.loops[longer.count++] = next;
            longer.traffic += next->replacement.traffic;
            if (!try_series(t, model, search, &longer))
                break;
            s = longer;
        }

        if (s.count > 1)
            explain(t, &s);
        taken_until = s.loops[s.count - 1]->site->end;
    }
}
