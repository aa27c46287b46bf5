/* What holds at the present moment, for the page to show as text. */
#include "viewer/web/module/module.h"

static void put_keys(const px_scene *s) {
    px_legend_key keys[PX_MOST_KEYS];
    size_t count = px_list_keys(s, keys);
    px_open_list("keys");
    for (size_t i = 0; i < count; i++) {
        px_open_object(NULL);
        px_put_number("colour", keys[i].rgb);
        px_put_string("meaning", keys[i].meaning.text);
        px_put_string("way", keys[i].move ? px_compass_names[keys[i].move->direction] : NULL);
        px_close();
    }
    px_close();
}

static void put_legend(const px_scene *s) {
    enum { SHADES = 16 };
    px_open_object("legend");
    px_put_string("title", px_name_shown_layer(s).text);
    px_put_string("least", px_name_end_of_ramp(s->ramp.least).text);
    px_put_string("most", px_name_end_of_ramp(s->ramp.most).text);

    px_open_list("colours");
    for (size_t i = 0; i < SHADES; i++) {
        size_t shade = i * (PX_COUNT(s->ramp.colours) - 1) / (SHADES - 1);
        px_put_number(NULL, s->ramp.colours[shade]);
    }
    px_close();

    put_keys(s);
    px_close();
}

static void put_costs(const px_counters *now) {
    px_put_count("step", now->steps);
    px_put_count("cycle", now->total);
    px_put_count("moves", now->moves);

    px_open_list("causes");
    for (px_cause cause = 0; cause < PX_CAUSE_COUNT; cause++) {
        px_open_object(NULL);
        px_put_string("name", px_cause_names[cause]);
        px_put_number("colour", px_cause_colours[cause]);
        px_put_count("cycles", now->cycles[cause]);
        px_close();
    }
    px_close();
}

static void put_selection(const px_scene *s) {
    px_open_object("selection");
    px_put_string("title", px_describe_pe(s->player.session, s->selected).text);
    px_put_string("trail", px_scene_story(s).text);
    px_put_number("x", s->trail.pixel.x);
    px_put_number("y", s->trail.pixel.y);
    px_put_flag("isLost", s->trail.is_lost);

    px_pe_entry entries[PX_MOST_LAYERS];
    size_t count = px_inspect_pe(s->player.session, s->selected, entries);
    px_open_list("entries");
    for (size_t i = 0; i < count; i++) {
        px_open_object(NULL);
        px_put_string("name", entries[i].name.text);
        px_put_string("value", entries[i].value.text);
        px_close();
    }
    px_close();
    px_close();
}

static void put_place_in_program(const px_scene *s) {
    const px_session *session = s->player.session;
    const px_listing *listing = &session->listing;
    const px_instruction *next = px_upcoming(&session->replay);
    const px_code *code = &session->replay.program->code;
    px_put_count("row", px_row_number(listing, next));
    px_put_count("cRow", px_c_row_number(listing, next));

    if (s->chosen_node)
        px_put_count("node", s->chosen_node - 1);
    else if (next && s->graph.program)
        px_put_count("node", s->graph.node_of[next - code->items]);

    px_open_list("breakpoints");
    PX_EACH(instruction, *code)
        if (px_stops_at(listing, instruction))
            px_put_number(NULL, px_row_of(listing, instruction)->line);
    px_close();
}

/* Its place among those that px_list_layers offers, or -1. */
static int layer_number(const px_scene *s) {
    px_layer layers[PX_MOST_LAYERS];
    px_string name = px_name_layer(s->player.session, s->layer);
    int number = (int)px_list_layers(s->player.session, layers) - 1;
    while (number >= 0 &&
           strcmp(px_name_layer(s->player.session, layers[number]).text, name.text) != 0)
        number--;
    return number;
}

/* The legend has the colours that drawing the mesh has just chosen. */
PX_EXPORT(describeMoment) void px_page_describe_moment(void) {
    px_scene *s = &px_page_scene;
    const px_player *p = &s->player;
    px_put_string("subtitle", px_scene_subtitle(s).text);
    px_put_string("caption", px_scene_caption(s).text);
    px_put_string("narration", px_scene_narration(s).text);
    px_put_string("outputCaption", px_output_so_far(s).heading);

    px_put_flag("isPlaying", p->is_playing);
    px_put_flag("isMoving", p->is_playing || p->is_finishing_step);
    px_put_flag("isZoomed", s->zoom > 1);
    px_put_number("speed", p->speed);
    px_put_number("layer", layer_number(s));

    put_costs(px_now(&p->session->replay));
    put_place_in_program(s);
    put_legend(s);
    if (s->has_selection)
        put_selection(s);
}
