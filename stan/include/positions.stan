vector<offset=u_centre, multiplier=u_scale>[N] u; // authors' positions
vector<offset=b_centre, multiplier=b_scale>[N * S] b; // their activity, source after source
vector<offset=a_centre, multiplier=a_scale>[J] a; // items' popularity
vector<offset=v_centre, multiplier=v_scale>[J] v; // their slopes, or positions
