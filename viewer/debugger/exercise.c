/* An exercise's `answer` is a *rule*, such as "lost pixel" or "end of 3,4"; or else a measure. Its
 * program is run, the rule picks out all that is right, and the student's answer must be among
 * that. */
#include "viewer/debugger/exercise.h"

#include "viewer/debugger/measure.h"

#include <math.h>
#include <stdlib.h>

/* A student's program may take so many times the cycles of the exercise's own, and then some. */
enum { SLOWEST_SOLUTION = 100, SPARE_CYCLES = 100000 };

typedef enum {
    LOST_PIXEL,
    OVERWRITER,
    END,
    MOST,
    LEAST,
    FAULTING_PE,
    LARGEST,
    SMALLEST,
    STORED_CHOICE,
    SAME_OUTPUT,
    REACH,
    MEASURE
} rule;

static const struct {
    const char *words; /* that it begins with */
    px_answer_kind kind;
} rules[] = {
    [LOST_PIXEL] = {"lost pixel", PX_ANSWER_PLACE},
    [OVERWRITER] = {"overwriter of ", PX_ANSWER_PLACE},
    [END] = {"end of ", PX_ANSWER_PLACE},
    [MOST] = {"most ", PX_ANSWER_PLACE},
    [LEAST] = {"least ", PX_ANSWER_PLACE},
    [FAULTING_PE] = {"faulting PE", PX_ANSWER_PLACE},
    [LARGEST] = {"largest", PX_ANSWER_CHOICE},
    [SMALLEST] = {"smallest", PX_ANSWER_CHOICE},
    [STORED_CHOICE] = {"choice ", PX_ANSWER_CHOICE},
    [SAME_OUTPUT] = {"same output", PX_ANSWER_PROGRAM},
    [REACH] = {"reach of ", PX_ANSWER_NUMBER},
    [MEASURE] = {"", PX_ANSWER_NUMBER},
};

/* An exercise that has been run. */
typedef struct {
    const px_lesson *lesson;
    const px_exercise *exercise;
    const px_lesson_sources *sources;
    double tolerance; /* none for the solution, which is the best of the right answers */
    rule rule;
    const char *argument; /* what follows the rule's words */
    px_image *picture;
    px_session *session;
    px_error *error;

    /* What is right, in the form that suits the kind of answer. */
    double number;
    bool *places; /* by PE */
    bool choices[PX_MOST_CHOICES];
    px_passage explanation;
} trial;

static rule rule_of(const px_exercise *exercise) {
    rule r = 0;
    for (; r < MEASURE; r++) {
        size_t length = strlen(rules[r].words);
        bool takes_argument = rules[r].words[length - 1] == ' ';
        if (strncasecmp(exercise->answer.text, rules[r].words, length + !takes_argument) == 0)
            break;
    }
    return r;
}

px_answer_kind px_kind_of_answer(const px_exercise *exercise) {
    return rules[rule_of(exercise)].kind;
}

const char *px_describe_answer(const px_exercise *exercise) {
    static const char *const descriptions[] = {
        [PX_ANSWER_NUMBER] = "a number",
        [PX_ANSWER_PLACE] = "a place, as X,Y",
        [PX_ANSWER_CHOICE] = "the number of your choice",
        [PX_ANSWER_PROGRAM] = "your program's file",
    };
    return descriptions[px_kind_of_answer(exercise)];
}

/* Working out what is right */

static bool *place_of(const trial *t, px_point place) {
    return &t->places[(size_t)place.y * (size_t)t->picture->store.size.width + (size_t)place.x];
}

static void accept_place(const trial *t, px_point place) {
    if (px_lies_within(place, t->picture->store.size))
        *place_of(t, place) = true;
}

static bool read_pixel(const trial *t, px_point *pixel) {
    px_size size = t->picture->store.size;
    if (!px_parse_point(t->argument, pixel) || !px_lies_within(*pixel, size))
        return px_fail(t->error, "expected one of the %dx%d pixels as X,Y, not '%s'", size.width,
                       size.height, t->argument);
    return true;
}

static bool find_by_trail(trial *t) {
    px_point pixel;
    if (!read_pixel(t, &pixel))
        return false;

    px_trail trail = px_follow(&t->session->replay, pixel);
    bool ok = !trail.is_cut_short || px_fail(t->error, "this run is too long to follow a pixel in");
    t->number = (double)trail.arrivals;
    PX_EACH(stop, trail.stops)
        if (t->rule == END && stop->is_end)
            accept_place(t, stop->pe);

    free(trail.stops.items);
    return ok;
}

static bool find_overwriter(const trial *t) {
    px_point pixel;
    px_loss loss;
    if (!read_pixel(t, &pixel) || !px_find_loss(&t->session->replay, pixel, &loss, t->error))
        return false;
    accept_place(t, loss.overwriter);
    return true;
}

static bool find_fault(const trial *t) {
    px_point place;
    if (!px_find_faulting_pe(&t->session->replay, &place))
        return px_fail(t->error, "no PE faults in this run");
    accept_place(t, place);
    return true;
}

static bool find_lost_pixels(const trial *t) {
    px_losses losses;
    if (!px_find_losses(&t->session->replay, &losses, t->error))
        return false;
    PX_EACH(loss, losses)
        accept_place(t, loss->pixel);
    free(losses.items);
    return true;
}

static bool find_extremes(const trial *t) {
    px_layer layer;
    if (!px_parse_pe_layer(t->session, t->argument, &layer, t->error))
        return false;

    px_layer_values values = px_read_layer(t->session, layer);
    px_size pes = px_pes_of(t->session);
    double sign = t->rule == MOST ? 1 : -1;
    double best = -INFINITY;
    for (int y = 0; y < pes.height; y++)
        for (int x = 0; x < pes.width; x++)
            best = fmax(best, sign * px_value_at(&values, x, y));

    for (int y = 0; y < pes.height; y++)
        for (int x = 0; x < pes.width; x++)
            if (sign * px_value_at(&values, x, y) >= best - t->tolerance)
                accept_place(t, (px_point){x, y});
    return true;
}

/* The first of the right places, row by row; false if there is none. */
static bool first_place(const trial *t, px_point *place) {
    px_size size = t->picture->store.size;
    for (place->y = 0; place->y < size.height; place->y++)
        for (place->x = 0; place->x < size.width; place->x++)
            if (*place_of(t, *place))
                return true;
    return false;
}

static bool accept_places(trial *t) {
    switch (t->rule) {
    case LOST_PIXEL:
        return find_lost_pixels(t);
    case OVERWRITER:
        return find_overwriter(t);
    case END:
        return find_by_trail(t);
    case FAULTING_PE:
        return find_fault(t);
    default:
        return find_extremes(t);
    }
}

static bool find_places(trial *t) {
    px_point place;
    t->places = px_allocate(px_area(t->picture->store.size), sizeof *t->places, t->error);
    if (!t->places || !accept_places(t))
        return false;
    return first_place(t, &place) || px_fail(t->error, "this run has no such place");
}

/* A number from 1; or 0 if the text names none of them. */
static size_t choice_named(const px_exercise *exercise, const char *text) {
    for (size_t i = 0; i < exercise->choices.count; i++)
        if (px_same_name(text, px_string_of("%zu", i + 1).text) ||
            px_same_name(text, exercise->choices.items[i].text.text))
            return i + 1;
    return 0;
}

static bool find_choices(trial *t) {
    const px_exercise *exercise = t->exercise;
    if (exercise->choices.count < 2)
        return px_fail(t->error, "this answer needs two or more lines of 'choice:'");
    if (t->rule == STORED_CHOICE) {
        size_t number = choice_named(exercise, t->argument);
        if (number)
            t->choices[number - 1] = true;
        return number || px_fail(t->error, "there is no choice '%s'", t->argument);
    }

    double scores[PX_MOST_CHOICES];
    double best = -INFINITY;
    for (size_t i = 0; i < exercise->choices.count; i++) {
        const px_choice *choice = &exercise->choices.items[i];
        if (!choice->measure.text)
            return px_fail(t->error, "to be compared, each choice must end in a {measure}");
        if (!px_measure(t->session, choice->measure.text, &scores[i], t->error))
            return px_blame_lesson(t->lesson, choice->measure.position, t->error);
        scores[i] *= t->rule == LARGEST ? 1 : -1;
        best = fmax(best, scores[i]);
    }

    for (size_t i = 0; i < exercise->choices.count; i++)
        t->choices[i] = scores[i] == best;
    return isfinite(best) || px_fail(t->error, "these choices cannot be compared");
}

static const px_store *output_of(const px_session *s) {
    const px_store *store = s->output >= 0 ? &s->job->run.stores[s->output] : NULL;
    return store && store->elements ? store : NULL;
}

static bool find_what_is_right(trial *t) {
    px_answer_kind kind = rules[t->rule].kind;
    if (kind != PX_ANSWER_CHOICE && t->exercise->choices.count)
        return px_fail(t->error, "with choices, the answer is largest, smallest or choice N");

    switch (kind) {
    case PX_ANSWER_PLACE:
        return find_places(t);
    case PX_ANSWER_CHOICE:
        return find_choices(t);
    case PX_ANSWER_PROGRAM:
        px_seek_step(&t->session->replay, PX_FOREVER);
        return output_of(t->session) || px_fail(t->error, "this program makes no picture");
    default:
        return t->rule == REACH ? find_by_trail(t)
                                : px_measure(t->session, t->argument, &t->number, t->error);
    }
}

static bool run_trial(trial *t) {
    const px_exercise *exercise = t->exercise;
    t->rule = rule_of(exercise);
    t->argument = exercise->answer.text + strlen(rules[t->rule].words);
    t->argument += px_blank_length(t->argument);
    t->session = px_open_setup(t->lesson, &exercise->setup, t->sources, &t->picture, t->error);
    if (!t->session)
        return false;

    px_replay *r = &t->session->replay;
    if (r->fault.kind && t->rule != FAULTING_PE) {
        px_raise(t->error, PX_ERROR_INPUT, "this exercise's run faults: %s", r->fault.message);
        return px_blame_lesson(t->lesson, exercise->question.position, t->error);
    }

    uint64_t step = px_find_moment(t->session, exercise->moment, 0, t->error);
    if (step == PX_FOREVER)
        return px_blame_lesson(t->lesson, exercise->moment.position, t->error);
    px_seek_step(r, step);

    const char *explanation = exercise->explanation.text;
    if (explanation && !px_fill_in(t->session, explanation, &t->explanation, t->error))
        return px_blame_lesson(t->lesson, exercise->explanation.position, t->error);
    return find_what_is_right(t) || px_blame_lesson(t->lesson, exercise->answer.position, t->error);
}

static void end_trial(trial *t) {
    free(t->places);
    px_session_free(t->session);
    px_free_image(t->picture);
}

/* Marking. Each of these says why, if the answer is wrong. */

/* As people write it: 1,250 or 18.1% or "4 moves". A comma that groups no thousands is a point. */
static bool read_number(const char *text, double *number) {
    static const char minus[] = "\u2212";
    px_passage plain = {""};
    if (strncmp(text, minus, strlen(minus)) == 0) {
        px_say(&plain, "-");
        text += strlen(minus);
    }
    for (; *text; text++)
        if (*text != ',' || strspn(text + 1, "0123456789") != 3)
            px_say(&plain, "%c", *text == ',' ? '.' : *text);

    char *end;
    *number = strtod(plain.text, &end);
    return end > plain.text && isfinite(*number) && !strpbrk(end, "0123456789");
}

static bool mark_number(const trial *t, const char *text, px_passage *reply) {
    double number;
    if (!read_number(text, &number)) {
        px_say(reply, "Give one number.");
        return false;
    }

    /* What the solution prints, which is rounded, is right too. */
    double printed;
    bool is_as_printed =
        read_number(px_format_measure(t->number).text, &printed) && number == printed;
    if (is_as_printed || fabs(number - t->number) <= t->tolerance)
        return true;
    px_say(reply, "Not yet: that is too %s.", number > t->number ? "high" : "low");
    return false;
}

static bool mark_place(const trial *t, const char *text, px_passage *reply) {
    px_point place;
    px_size size = t->picture->store.size;
    if (!px_parse_point(text, &place) || !px_lies_within(place, size)) {
        px_say(reply, "Give a place as X,Y, from 0,0 to %d,%d.", size.width - 1, size.height - 1);
        return false;
    }
    if (*place_of(t, place))
        return true;

    px_say(reply, "Not that one.");
    if (t->rule == LOST_PIXEL) {
        px_trail trail = px_follow(&t->session->replay, place);
        px_say(reply, " %s.", px_describe_trail(&trail).text);
        free(trail.stops.items);
    }
    return false;
}

static bool mark_choice(const trial *t, const char *text, px_passage *reply) {
    size_t number = choice_named(t->exercise, text);
    if (!number)
        px_say(reply, "Give a number from 1 to %zu.", t->exercise->choices.count);
    else if (!t->choices[number - 1])
        px_say(reply, "Not that one.");
    return number && t->choices[number - 1];
}

static bool compare_outputs(const trial *t, const px_session *attempt, px_passage *reply) {
    const px_store *made = output_of(attempt);
    px_image wanted = {*output_of(t->session)};
    px_size size = wanted.store.size;
    if (!made || made->size.width != size.width || made->size.height != size.height ||
        made->channels != wanted.store.channels) {
        px_say(reply, "Not yet: the output should be a picture of %d\u00d7%d, like the input.",
               size.width, size.height);
        return false;
    }

    px_image given = {*made};
    size_t first = 0;
    size_t count = 0;
    for (size_t i = px_sample_count(&wanted); i-- > 0;) {
        if (fabs(px_sample(&given, i) - px_sample(&wanted, i)) <= t->tolerance)
            continue;
        first = i;
        count++;
    }

    int pixel = (int)(first % px_area(size));
    if (count)
        px_say(reply, "Not yet: %zu of %zu values differ. At (%d, %d) yours is %g, not %g.", count,
               px_sample_count(&wanted), pixel % size.width, pixel / size.width,
               px_sample(&given, first), px_sample(&wanted, first));
    else
        px_say(reply, "Yours takes %s cycles, and the lesson's takes %s.",
               PX_GROUPED(attempt->replay.total.total), PX_GROUPED(t->session->replay.total.total));
    return count == 0;
}

/* It runs on the exercise's picture and machine. */
static bool mark_program(const trial *t, px_answer answer, px_passage *reply) {
    uint64_t cycles = SLOWEST_SOLUTION * t->session->replay.total.total + SPARE_CYCLES;
    px_string limit = px_string_of("%.0f", (double)cycles);
    px_setting settings[2 * PX_MOST_LESSON_SETTINGS + 1] = {{"max-cycles", limit.text}};
    size_t count = 1;
    PX_EACH(setting, t->exercise->setup.settings)
        if (px_find_parameter(px_job_options, setting->name))
            settings[count++] = *setting;

    px_setup own = {.program.text = answer.text, .assembly = answer.assembly};
    px_subject subject = px_subject_of(&own, t->sources, &t->picture);
    subject.settings = (px_settings){settings, count};

    px_error problem;
    px_session *attempt = px_session_open(&subject, &problem);
    const px_error *failure = attempt ? &attempt->replay.fault : &problem;
    bool has_run = attempt && !failure->kind;
    if (!has_run)
        px_say(reply, "Not yet: %.*s", (int)strcspn(failure->text, "\n"),
               failure->located ? failure->text : failure->message);

    bool is_right = has_run && compare_outputs(t, attempt, reply);
    px_session_free(attempt);
    return is_right;
}

static bool mark(const trial *t, px_answer answer, px_passage *reply) {
    switch (rules[t->rule].kind) {
    case PX_ANSWER_PLACE:
        return mark_place(t, answer.text, reply);
    case PX_ANSWER_CHOICE:
        return mark_choice(t, answer.text, reply);
    case PX_ANSWER_PROGRAM:
        return mark_program(t, answer, reply);
    default:
        return mark_number(t, answer.text, reply);
    }
}

static void add_sentence(px_passage *passage, const char *sentence) {
    if (*sentence)
        px_say(passage, "%s%s", *passage->text ? " " : "", sentence);
}

bool px_mark_answer(const px_lesson *lesson, size_t exercise, const px_lesson_sources *sources,
                    px_answer answer, px_feedback *verdict, px_error *error) {
    px_passage typed = px_tidy(answer.text);
    answer.text = typed.text;

    trial t = {lesson, &lesson->exercises.items[exercise], sources, .error = error};
    t.tolerance = t.exercise->tolerance;
    bool ok = run_trial(&t);
    px_passage remark = {""};
    *verdict = (px_feedback){ok && mark(&t, answer, &remark)};

    add_sentence(&verdict->reply, verdict->is_right ? "Right." : "");
    add_sentence(&verdict->reply, remark.text);
    add_sentence(&verdict->reply, verdict->is_right ? t.explanation.text : "");
    end_trial(&t);
    return ok;
}

static void tell_answer(const trial *t, px_passage *solution) {
    px_point place = {0, 0};
    size_t choice = 0;
    switch (rules[t->rule].kind) {
    case PX_ANSWER_PLACE:
        first_place(t, &place);
        px_say(solution, "%d,%d.", place.x, place.y);
        break;
    case PX_ANSWER_CHOICE:
        while (!t->choices[choice])
            choice++;
        px_say(solution, "%zu: %s.", choice + 1, t->exercise->choices.items[choice].text.text);
        break;
    case PX_ANSWER_PROGRAM:
        px_say(solution, "Any program with the same output. The lesson's takes %s cycles.",
               PX_GROUPED(t->session->replay.total.total));
        break;
    default:
        px_say(solution, "%s.", px_format_measure(t->number).text);
    }
}

bool px_solve_exercise(const px_lesson *lesson, size_t exercise, const px_lesson_sources *sources,
                       px_passage *solution, px_error *error) {
    trial t = {lesson, &lesson->exercises.items[exercise], sources, .error = error};
    bool ok = run_trial(&t);
    *solution = (px_passage){""};
    if (ok) {
        tell_answer(&t, solution);
        add_sentence(solution, t.explanation.text);
    }
    end_trial(&t);
    return ok;
}
