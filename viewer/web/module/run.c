/* What holds for the whole of the open run: its totals, listing and stages, its pictures, and its
 * lesson's exercises. */
#include "isa/assembly.h"
#include "viewer/web/module/module.h"

static void put_rows(const char *key, const px_row_list *rows) {
    static const char *const kinds[] = {
        [PX_ROW_CODE] = "code", [PX_ROW_REMARK] = "remark", [PX_ROW_SOURCE] = "source"};

    px_open_list(key);
    PX_EACH(row, *rows) {
        px_open_object(NULL);
        px_put_string("kind", kinds[row->kind]);
        px_put_number("line", row->is_numbered ? row->line : 0);
        px_put_number("indent", row->indent);
        px_put_string("text", row->text);
        px_close();
    }
    px_close();
}

static void put_layers(const px_session *session) {
    px_layer layers[PX_MOST_LAYERS];
    size_t count = px_list_layers(session, layers);
    px_open_list("layers");
    for (size_t i = 0; i < count; i++)
        px_put_string(NULL, px_name_layer(session, layers[i]).text);
    px_close();
}

static void put_nodes(const px_graph *graph) {
    px_open_list("nodes");
    PX_EACH(node, graph->nodes) {
        px_open_object(NULL);
        px_put_string("name", node->name);
        px_put_string("details", node->details ? node->details : "");
        px_put_count("cycles", node->cycles);
        px_put_count("moves", node->moves);
        px_close();
    }
    px_close();
}

static void put_exercise(const px_exercise *exercise) {
    static const char *const kinds[] = {[PX_ANSWER_NUMBER] = "number",
                                        [PX_ANSWER_PLACE] = "place",
                                        [PX_ANSWER_CHOICE] = "choice",
                                        [PX_ANSWER_PROGRAM] = "program"};
    px_answer_kind kind = px_kind_of_answer(exercise);
    px_open_object(NULL);
    px_put_string("question", exercise->question.text);
    px_put_string("kind", kinds[kind]);
    px_put_string("hint",
                  kind == PX_ANSWER_PROGRAM ? "your program" : px_describe_answer(exercise));

    px_open_list("choices");
    PX_EACH(choice, exercise->choices)
        px_put_string(NULL, choice->text.text);
    px_close();
    px_close();
}

void px_put_run(const px_scene *s) {
    const px_session *session = s->player.session;
    const px_replay *r = &session->replay;
    const px_run *run = &session->job->run;
    const char *file_notes = session->job->file_notes.characters.items;

    px_open_object("run");
    px_put_string("title", px_scene_title(s));
    px_put_flag("lesson", s->lesson != NULL);
    px_put_flag("hasOutput", session->output >= 0);
    px_put_string("fault", r->fault.kind ? r->fault.text : NULL);
    px_put_names("notes", (const char *[]){run->note, file_notes, NULL});

    px_put_count("steps", r->total.steps);
    px_put_count("cycles", r->total.total);
    px_put_count("moves", r->total.moves);
    px_put_number("bound", 2.0 * (run->mesh.width + run->mesh.height));
    px_put_number("passes", px_pass_count(run->program, run->stores));
    px_put_number("width", run->stores[0].size.width);
    px_put_number("height", run->stores[0].size.height);

    px_put_string("sourceName", run->program->source.name);
    put_rows("rows", &session->listing.rows);
    put_rows("cRows", &session->listing.c_source);
    put_layers(session);
    put_nodes(&s->graph);
    px_open_list("exercises");
    for (size_t i = 0; s->lesson && i < s->lesson->exercises.count; i++)
        put_exercise(&s->lesson->exercises.items[i]);
    px_close();
    px_close();
}

void px_put_picture(const char *key, const px_store *store) {
    px_open_object(key);
    px_put_number("type", store->type);
    px_put_string("typeName", px_types[store->type].name);
    px_put_number("width", store->size.width);
    px_put_number("height", store->size.height);
    px_put_number("channels", store->channels);
    px_put_bytes("samples", store->elements, px_store_bytes(store));
    px_close();
}

PX_EXPORT(firstInput) void px_page_first_input(void) {
    const px_job *job = px_page_scene.player.session->job;
    if (job->inputs.count)
        px_put_picture("picture", &job->inputs.items[0]->store);
}

/* As it is at the run's end. A list is a table with a row for each entry. */
PX_EXPORT(finalOutput) void px_page_final_output(void) {
    px_player *p = &px_page_scene.player;
    px_session *session = p->session;
    px_run *run = &session->job->run;
    uint64_t now = px_now(&session->replay)->steps;
    px_seek_step(&session->replay, PX_FOREVER);

    px_error error;
    if (px_collect_lists(run, &error)) {
        px_put_string("name", run->program->arrays.items[session->output].name);
        px_put_picture("picture", &run->images[session->output]->store);
    } else {
        px_put_error(&error);
    }
    px_player_go(p, now);
}

PX_EXPORT(printListing) void px_page_print_listing(void) {
    const px_run *run = &px_page_scene.player.session->job->run;
    char *text = px_print_own_program(run);
    px_put_string("name", run->program->name);
    px_put_string("text", text ? text : "");
    free(text);
}

PX_EXPORT(markAnswer) void px_page_mark_answer(size_t exercise, const char *text) {
    const px_scene *s = &px_page_scene;
    px_answer answer = {text};
    if (px_kind_of_answer(&s->lesson->exercises.items[exercise]) == PX_ANSWER_PROGRAM)
        answer = (px_answer){"yours.pxs", text};

    px_error error;
    px_feedback feedback;
    if (!px_mark_answer(s->lesson, exercise, &s->sources, answer, &feedback, &error)) {
        px_put_error(&error);
        return;
    }
    px_put_flag("isRight", feedback.is_right);
    px_put_string("reply", feedback.reply.text);
}

PX_EXPORT(solveExercise) void px_page_solve_exercise(size_t exercise) {
    const px_scene *s = &px_page_scene;
    px_error error;
    px_passage solution;
    if (px_solve_exercise(s->lesson, exercise, &s->sources, &solution, &error))
        px_put_string("solution", solution.text);
    else
        px_put_error(&error);
}
